settings
{
	main
	{
		Mode Name: "Titan Hunt"
	}
	lobby
	{
		Max Team 1 Players: 5
		Max Team 2 Players: 1
	}
	modes
	{
		Team Deathmatch
		{
		}
	}
	heroes
	{
		Team 1
		{
			enabled heroes
			{
				Ana
				Ashe
				Tracer
			}
		}
		Team 2
		{
			enabled heroes
			{
				Reinhardt
			}
		}
	}
}

variables
{
	global:
		0: titan

	player:
		0: enraged
}

rule("Set up")
{
	event
	{
		Ongoing - Global;
	}

	actions
	{
		Disable Built-In Game Mode Completion;
		Disable Built-In Game Mode Scoring;
		Create Progress Bar HUD Text(All Players(All Teams), Normalized Health(Global.titan) * 100, Custom String("Titan"), Top, 0, Color(Red), Color(White), Visible To and Values, Default Visibility);
	}
}

rule("Raise the Titan")
{
	event
	{
		Ongoing - Each Player;
		Team 2;
		All;
	}

	conditions
	{
		Has Spawned(Event Player) == True;
	}

	actions
	{
		Global.titan = Event Player;
		Set Max Health(Event Player, 400 * Number Of Players(Team 1));
	}
}

rule("One life for each hunter")
{
	event
	{
		Ongoing - Each Player;
		Team 1;
		All;
	}

	conditions
	{
		Is Game In Progress == True;
	}

	actions
	{
		Disable Built-In Game Mode Respawning(Event Player);
	}
}

rule("Enrage")
{
	event
	{
		Ongoing - Each Player;
		Team 2;
		All;
	}

	conditions
	{
		Is Game In Progress == True;
		Is Alive(Event Player) == True;
		Normalized Health(Event Player) < 0.3;
		Event Player.enraged == False;
	}

	actions
	{
		Event Player.enraged = True;
		Set Move Speed(Event Player, 135);
		Create Effect(All Players(All Teams), Bad Aura, Color(Red), Event Player, 2, Visible To Position and Radius);
		Big Message(All Players(All Teams), Custom String("The Titan is enraged!"));
	}
}

rule("The Titan falls")
{
	event
	{
		Player Died;
		Team 2;
		All;
	}

	conditions
	{
		Is Game In Progress == True;
	}

	actions
	{
		Declare Team Victory(Team 1);
	}
}

rule("The hunters fall")
{
	event
	{
		Player Died;
		Team 1;
		All;
	}

	conditions
	{
		Is Game In Progress == True;
		Number Of Living Players(Team 1) == 0;
	}

	actions
	{
		Declare Team Victory(Team 2);
	}
}

rule("The Titan outlasts them")
{
	event
	{
		Ongoing - Global;
	}

	conditions
	{
		Is Game In Progress == True;
	}

	actions
	{
		Set Match Time(240);
		Wait(240, Abort When False);
		Declare Team Victory(Team 2);
	}
}
