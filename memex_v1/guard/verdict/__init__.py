"""From findings to a verdict, without I/O. policy.py has the rules; decision.py applies them."""
