plugin: company
subdomain_checks: 4  # 0 takes the tool away, and then nothing connects to the companies' own hosts
reminders: 2         # after a reply that is not a valid profile
tell_date: true
