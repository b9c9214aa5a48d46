"""What commands and servers may ask of the guard, outside any hook."""
