from evalcore.config.composition import literal as literal
