settings
{
	main
	{
		Description: "Every final blow gives you a burst of speed."
		Mode Name: "Adrenaline"
	}
	modes
	{
		Deathmatch
		{
			Score To Win: 25
		}
	}
}

rule("Explain the rush")
{
	event
	{
		Ongoing - Global;
	}

	actions
	{
		Create HUD Text(All Players(All Teams), Null, Custom String("Final blows make you faster"), Null, Left, 0, Color(White), Color(Yellow), Color(White), Visible To and String, Default Visibility);
	}
}

rule("Rush")
{
	event
	{
		Player Dealt Final Blow;
		All;
		All;
	}

	actions
	{
		Set Move Speed(Event Player, 150)
		Play Effect(All Players(All Teams), Ring Explotion, Color(Yellow), Postion Of(Event Player), 4);
		Wait(3, Restart When True);
		Set Move Speed(Event Player, 100);
	}
}

rule("Calm down on death")
{
	event
	{
		Player Died;
		All;
		All;
	}

	actions
	{
		Set Move Speed(Event Player, 100);
	}
}
