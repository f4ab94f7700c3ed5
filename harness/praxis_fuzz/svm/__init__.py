"""The Svm protocol and its backends."""
