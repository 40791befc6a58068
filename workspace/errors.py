class UserError(Exception):
    """A failure whose message is written for the user: it names the cause and what to do."""
