"""Drop-ins for the classes of three PyTorch files: `itformer`, `cerebros` and `tiled`.

Change the import and nothing else. Each class computes what the original does, mistakes included,
since trained weights depend on them. Only its angles are exact instead of float32.
A new model should use `posenc.nn`.
"""
