from django.template import Library

register = Library()


@register.filter
def roughly(seconds: float) -> str:
    if seconds < 45:
        return "under a minute"
    return f"about {seconds / 60:.0f} min" if seconds < 5400 else f"about {seconds / 3600:.1f} hours"
