# Model-written example tickets. Each has a folder with its prompt, starter file and gold file.
defaults:
  kind: patch
  cite_urls: true

items:
  - id: merge_into_existing_folder
    repo: shutil
    outfile: deploy.py
    required: [dirs_exist_ok]
  - id: find_dot_files
    repo: glob
    outfile: settings_files.py
    required: [include_hidden]
  - id: drop_queued_jobs
    repo: concurrent.futures
    outfile: pool.py
    required: [cancel_futures]
  - id: limit_form_fields
    repo: urllib
    outfile: form.py
    required: [keep_blank_values, max_num_fields]
  - id: survive_failed_cleanup
    repo: tempfile
    outfile: render.py
    required: [ignore_cleanup_errors]
  - id: zip_old_files
    repo: zipfile
    outfile: bundle.py
    required: [strict_timestamps]
  - id: listen_on_both_families
    repo: socket
    outfile: listener.py
    required: [dualstack_ipv6]
  - id: exact_option_names
    repo: argparse
    outfile: options.py
    required: [allow_abbrev, fromfile_prefix_chars]
  - id: log_every_statement
    repo: sqlite3
    outfile: database.py
    required: [set_trace_callback]
  - id: keep_hyphenated_words
    repo: textwrap
    outfile: notes.py
    required: [break_on_hyphens, break_long_words]
  - id: readable_large_numbers
    repo: pprint
    outfile: usage.py
    required: [underscore_numbers, sort_dicts]
  - id: weakly_referenced_records
    repo: dataclasses
    outfile: session.py
    required: [weakref_slot]
