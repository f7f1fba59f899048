plugin: agent
tell_date: true
