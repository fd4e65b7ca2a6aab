"""One description of each layer, free of torch. To add a layer, describe it in a file here and list it below."""

from pkgutil import resolve_name

from explorer.experiment.layers.spec import LayerSpec

LISTED = (  # as "file:Class", in the sidebar's order. The first is the default.
    "gcn:GCN",
    "sage:SAGE",
    "attention:GAT",
    "gin:GIN",
    "attention:GATv2",
    "attention:DotAttention",
    "gine:GINE",
    "gps:GPS",
    "gcn:MeanGCN",
    "rgcn:RGCN",
    "custom:Custom",
    "mlp:NoGraph",
)
LAYER_SPECS: dict[str, LayerSpec] = {
    spec.name: spec for spec in (resolve_name(f"{__name__}.{entry}")() for entry in LISTED)
}
