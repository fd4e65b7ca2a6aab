"""The Playground: what does a GNN learn on this graph?"""

from explorer.app.lenses.spec import PageSpec, SideBySide, Tab

PAGE = PageSpec(
    __name__,
    url="playground",
    title="Playground",
    order=10,
    tabs=(Tab("overview", "Overview", "overview:board"),),
    side_by_side=SideBySide(("answers", "clustered"), ("score", "link", "embeddings"), "overview:without_thumbnails"),
)
