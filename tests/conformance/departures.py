REFUSED = {}
def as_transformers_needs(keys):
    return keys
