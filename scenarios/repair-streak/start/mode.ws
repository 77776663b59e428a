settings
{
	main
	{
		Description: "Three final blows in one life charge your ultimate."
		Mode Name: "Hot Streak"
	}
	modes
	{
		Deathmatch
		{
			Score To Win: 20
		}
	}
}

variables
{
	player:
		0: streak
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
		Create HUD Text(Event Player, Custom String("Streak: {0}", Event Player.streak), Null, Null, Top, 1, Color(Orange), Color(White), Color(White), Visible To and String, Default Visibility);
	}
}

rule("Count final blows")
{
	event
	{
		Player Dealt Final Blow;
		All;
		All;
	}

	actions
	{
		Event Player.straek += 1;
	}
}

rule("Reward a streak")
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
		Set Ultimate Charge(Event Player, 100);
		Small Message(Event Player, Custom String("On fire!"));
	}
}

rule("End the streak")
{
	event
	{
		Player Died;
		All;
		All;
	}

	actions
	{
		Event Player.streak = 0;
	}
}
