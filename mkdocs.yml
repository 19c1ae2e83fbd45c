site_name: learnkit
site_description: Learn a better heuristic, and accept it only when it wins on every kind of workload.
use_directory_urls: false
hooks: [docs/hooks.py]
exclude_docs: /hooks.py
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
not_in_nav: /examples/

theme:
  name: readthedocs
  navigation_depth: 2

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - Tutorials: [first-run.md, your-rules.md, your-credit.md, three-weeks.md]
  - Basics: [concepts.md, gate.md, running.md, long-runs.md, selector.md, commands.md]
  - Strategies:
      [strategies.md, population.md, decisions.md, proposer.md, concept-learning.md, explanation-based.md, learners.md]
  - Spaces and domains: [parameters.md, formulas.md, trees.md, tune.md, jobshop.md, binpacking.md]
  - Credit: [structural-credit.md, temporal-credit.md, credit-lab.md]
  - Results: [compare.md, reports.md, export.md, tables.md]
  - Extending: [writing-a-space.md, writing-a-strategy.md, architecture.md]
  - Reference: [api.md, reference.md, examples/index.md, benchmarks.md, CHANGELOG.md]
