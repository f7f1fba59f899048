# It sets nothing but the name, so that `model.name=OTHER` inherits nothing that OTHER would refuse.
name: gpt-6-luna
