"""Relations: what changes when edges have types?"""

from explorer.app.lenses.spec import PageSpec, Tab
from explorer.app.session.owners import Owner

PAGE = PageSpec(
    __name__,
    url="relations",
    title="Relations",
    order=90,
    tabs=(
        Tab("graph", "Graph and schema", "schema:board"),
        Tab("messages", "A node's messages", "messages:board"),
        Tab("weights", "Matrices", "matrices:board"),
        Tab("matter", "Do types matter?", "without_types:board"),
    ),
    controls={"rel.layer": Owner.MODEL, **dict.fromkeys(["rel.only", "rel.type", "rel.part", "rel.page"], Owner.GRAPH)},
    old_tab_key="rel.view",
)
