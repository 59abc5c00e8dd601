"""Chinese questions are built from noun phrases, and those from predicates."""
