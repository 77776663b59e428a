"""How clients reach the relay."""
