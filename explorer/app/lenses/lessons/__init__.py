"""Where do I start?"""

from explorer.app.lenses.spec import PageSpec, Tab, built_in_only

PAGE = PageSpec(
    __name__,
    url="lessons",
    title="Lessons",
    order=110,
    tabs=(Tab("all", "Lessons", "tiles:board"),),
    listed=built_in_only,
    in_notebooks=False,
)
