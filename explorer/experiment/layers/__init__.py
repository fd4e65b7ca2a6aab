"""One description of each layer, free of torch. To add a layer, describe it in a file here and list it below."""

from explorer.experiment.layers import attention, custom, gcn, gin, gine, gps, mlp, rgcn, sage
from explorer.experiment.layers.spec import LayerSpec

# In the sidebar's order. The first is the default.
LAYER_SPECS: dict[str, LayerSpec] = {
    spec.name: spec
    for spec in (
        gcn.GCN(),
        sage.SAGE(),
        attention.GAT(),
        gin.GIN(),
        attention.GATv2(),
        attention.DotAttention(),
        gine.GINE(),
        gps.GPS(),
        gcn.MeanGCN(),
        rgcn.RGCN(),
        custom.Custom(),
        mlp.NoGraph(),
    )
}
