"""Run inputs on a target, step by step."""
