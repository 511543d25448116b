"""An agent that its framework serves over A2A or AG-UI."""
