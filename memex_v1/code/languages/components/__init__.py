"""Single-file components: Vue, Svelte and Astro, read as TSX on the same rows.

Scripts stay as they are. A template becomes statements (`markup.py`): its expressions, a block for
each scope with local names, and an element for each component's tag. The props, however they are
declared, become a class and a default export that takes it (`props.py`). So a tag is resolved
and judged like any element of JSX.
"""
