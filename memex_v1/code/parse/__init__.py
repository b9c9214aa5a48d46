"""From text to syntax trees, and from those to definitions, references, calls and shapes."""
