from evalcore.secrets import is_hidden as is_hidden
