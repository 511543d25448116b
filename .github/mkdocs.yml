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
  - Findings: findings.md
  - choosing.md
  - upgrades.md
  - explore.md
  - found.md
  - Your own:
      - apps.md
      - tutorial.md
      - agents.md
      - adapters.md
      - services.md
      - bfcl.md
  - live.md
  - method.md
  - disputing.md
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
      - commands.md
      - python.md
      - arena-format.md
      - recordings.md
      - run-folder.md
      - codes.md
      - wires.md
      - speed.md
      - architecture.md
