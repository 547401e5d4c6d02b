"""Pages, plots and notebook displays of comparisons and models.

Nothing is imported here, since Matplotlib and Jinja take a second to load. This package reads the
private parts of `evaluation`'s and `inspection`'s results, so that those need not be public.
"""
