"""Sphinx's settings for the catalogue."""

project = "opweave"
extensions = ["myst_parser", "sphinx.ext.autodoc"]
default_role = "literal"
autodoc_member_order = "bysource"
myst_heading_anchors = 3
smartquotes = False
html_theme = "furo"
html_title = "opweave"
html_static_path = ["static"]
html_extra_path = ["spec.schema.json"]
html_css_files = ["catalogue.css"]
html_copy_source = False
html_show_copyright = False
# A summary is fetched from its page, which a browser refuses for a file on disk.
html_show_search_summary = False
