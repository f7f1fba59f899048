plugin: rubric
model: gpt-6-luna
path: null       # a YAML file of criteria
show_hits: true  # false saves tokens when the criteria concern the answer alone
