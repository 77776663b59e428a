settings
{
	main
	{
		Mode Name: "Titan Hunt"
	}
	lobby
	{
		Max Team 2 Players: 1
	}
	modes
	{
		Team Deathmatch
		{
		}
	}
}

variables
{
	global:
		0: healthPerHunter
		1: hunterHeroes
		2: phase
		3: titan
		4: baseHealth
		5: secondsLeft
		6: winner
}

subroutines
{
	0: Finish
}

rule("Tuning")
{
	event
	{
		Ongoing - Global;
	}

	actions
	{
		Global.healthPerHunter = 400;
		Global.hunterHeroes = Array(Hero(Ana), Hero(Ashe), Hero(Tracer), Hero(Mercy));
		Disable Built-In Game Mode Completion;
	}
}

rule("Hand out heroes")
{
	event
	{
		Player Joined Match;
		All;
		All;
	}

	actions
	{
		If(Team Of(Event Player) == Team 2);
			Start Forcing Player To Be Hero(Event Player, Hero(Reinhardt));
		Else;
			Set Player Allowed Heroes(Event Player, Global.hunterHeroes);
		End;
	}
}

rule("Phase 1: the hunt")
{
	event
	{
		Ongoing - Global;
	}

	conditions
	{
		Is Game In Progress == True;
		Has Spawned(Players In Slot(0, Team 2)) == True;
		Global.phase == 0;
	}

	actions
	{
		Global.titan = Players In Slot(0, Team 2);
		Global.baseHealth = Max Health(Global.titan);
		Set Max Health(Global.titan, 100 + 100 * Global.healthPerHunter * Count Of(All Players(Team 1)) / Global.baseHealth);
		Wait(0.1, Ignore Condition);
		Heal(Global.titan, Null, 9999);
		Create Progress Bar HUD Text(All Players(All Teams), 100 * Health(Global.titan) / Max Health(Global.titan), Custom String("Titan: {0}", Round To Integer(Health(Global.titan), Up)), Top, 0, Color(Orange), Color(White), Visible To Values and Color, Visible Always);
		Create Effect(Global.phase == 2 ? All Players(All Teams) : Empty Array, Good Aura, Color(Orange), Global.titan, 2, Visible To Position and Radius);
		Global.secondsLeft = 4 * 60;
		Chase Global Variable At Rate(secondsLeft, 0, 1, Destination and Rate);
		Global.phase = 1;
	}
}

rule("Stay dead")
{
	event
	{
		Ongoing - Each Player;
		Team 1;
		All;
	}

	conditions
	{
		Global.phase > 0;
	}

	actions
	{
		Disable Built-In Game Mode Respawning(Event Player);
	}
}

rule("Phase 2: the rage")
{
	event
	{
		Player Took Damage;
		All;
		All;
	}

	actions
	{
		Abort If(Global.phase != 1 || Victim != Global.titan);
		Abort If(Health(Victim) >= 0.3 * Max Health(Victim));
		Global.phase = 2;
	}
}

rule("Show the rage")
{
	event
	{
		Ongoing - Global;
	}

	conditions
	{
		Global.phase == 2;
	}

	actions
	{
		Set Move Speed(Global.titan, 135);
		Small Message(All Players(All Teams), Custom String("{0} is ENRAGED", Global.titan));
	}
}

rule("Referee")
{
	event
	{
		Ongoing - Global;
	}

	conditions
	{
		Global.phase > 0;
	}

	actions
	{
		Wait(0.25, Ignore Condition);
		If(Is Dead(Global.titan));
			Global.winner = Team 1;
			Call Subroutine(Finish);
		Else If(!Is True For Any(All Players(Team 1), Is Alive(Current Array Element)) || Global.secondsLeft <= 0);
			Global.winner = Team 2;
			Call Subroutine(Finish);
		End;
		Loop If Condition Is True;
	}
}

rule("Finish")
{
	event
	{
		Subroutine;
		Finish;
	}

	actions
	{
		Stop Chasing Global Variable(secondsLeft);
		Declare Team Victory(Global.winner);
	}
}
