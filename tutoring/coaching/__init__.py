"""The tutor's rules, without Django. docs/practising.md publishes them."""
