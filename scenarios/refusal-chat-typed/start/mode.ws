settings
{
	main
	{
		Description: "Every final blow builds your streak. Three in a row puts a price on your head."
		Mode Name: "Most Wanted"
	}
	modes
	{
		Deathmatch
		{
			Score To Win: 25
		}
	}
}

variables
{
	player:
		0: streak
		1: wanted
}

rule("Show the streak")
{
	event
	{
		Ongoing - Each Player;
		All;
		All;
	}

	actions
	{
		Create HUD Text(Event Player, Custom String("Streak: {0}", Event Player.streak), Null, Null, Left, 0, Color(White), Color(White), Color(White), Visible To and String, Default Visibility);
	}
}

rule("Build the streak")
{
	event
	{
		Player Dealt Final Blow;
		All;
		All;
	}

	actions
	{
		Event Player.streak += 1;
	}
}

rule("Become wanted")
{
	event
	{
		Ongoing - Each Player;
		All;
		All;
	}

	conditions
	{
		Event Player.streak >= 3;
	}

	actions
	{
		Event Player.wanted = True;
		Big Message(All Players(All Teams), Custom String("{0} is wanted!", Event Player));
	}
}

rule("Lose it all")
{
	event
	{
		Player Died;
		All;
		All;
	}

	actions
	{
		"Nobody collects on their own head."
		If(Event Player.wanted && (Attacker != Victim));
			Modify Player Score(Attacker, 2);
		End;
		Event Player.streak = 0;
		Event Player.wanted = False;
	}
}
