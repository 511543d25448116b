site_name: Arena
docs_dir: ../docs
site_dir: ../site
exclude_docs: |
  generate/
  figures.json
hooks:
  - ../docs/generate/framework_pages.py
theme:
  name: material
  font: false
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
markdown_extensions:
  - tables
  - pymdownx.superfences
  - pymdownx.escapeall
  - pymdownx.snippets:
      check_paths: true
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Getting started: index.md
  - choosing.md
  - apps.md
  - upgrades.md
  - Results:
      - Findings: findings.md
      - found.md
      - features.md
  - More guides:
      - tutorial.md
      - agents.md
      - explore.md
      - live.md
      - adapters.md
      - services.md
      - bfcl.md
      - disputing.md
  - method.md
  - Arenas:
      - arenas/basics.md
      - arenas/approvals-and-crashes.md
      - arenas/resilience.md
      - arenas/fidelity.md
      - arenas/context.md
      - arenas/mcp.md
      - arenas/sandbox.md
      - arenas/skills.md
      - arenas/memory.md
      - arenas/governance.md
      - arenas/tracing.md
      - arenas/transport.md
      - arenas/multi_agent.md
      - arenas/combinations.md
      - arenas/cancellation.md
      - arenas/long_history.md
      - arenas/deploy.md
  - Frameworks: []  # Filled by the hook.
  - Reference:
      - glossary.md
      - commands.md
      - python.md
      - arena-format.md
      - recordings.md
      - comparing.md
      - run-folder.md
      - codes.md
      - wires.md
      - speed.md
      - architecture.md
