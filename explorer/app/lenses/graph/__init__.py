"""Which graph? Pick, generate, draw or upload one; describe it; augment it."""

from explorer.app.lenses.spec import PageSpec, Tab, built_in_only
from explorer.app.session.owners import Owner

PAGE = PageSpec(
    __name__,
    url="graph",
    title="Graph",
    order=20,
    tabs=(
        Tab("gallery", "Gallery", "gallery:board", widgets="gallery:widgets", published=False),
        Tab("generate", "Generate", "generate:board", widgets="generate:widgets", published=False),
        Tab("draw", "Draw", "editor:board", widgets="editor:widgets", published=False),
        Tab("upload", "Upload", "upload:board", widgets="upload:widgets", published=False),
        Tab("describe", "Describe", "describe:board", widgets="download:widgets"),
        Tab("augment", "Augment", "augment:board", widgets="download:augmented"),
    ),
    controls={"augment-colour": Owner.GRAPH},
    old_tab_key="graph-tab",
    listed=built_in_only,
    in_notebooks=False,
)
