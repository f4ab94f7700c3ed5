"""What a team reads: the profile, coverage, the differences between builds, the report and the dashboard."""
