"""ConvTree and SemConvTree: adaptive grids, their baselines and the semantic threshold."""
