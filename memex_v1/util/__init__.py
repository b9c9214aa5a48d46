"""Small tools that know nothing of the other layers. Import each from its own module."""
