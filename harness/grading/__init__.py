"""Judge a project. Grades depend only on stored files, so they can be given again without the agent."""
