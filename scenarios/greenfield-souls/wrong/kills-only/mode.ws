settings
{
	main
	{
		Mode Name: "Soul Harvest"
	}
	modes
	{
		Deathmatch
		{
			Score To Win: 18
		}
	}
}

variables
{
	global:
		0: places
		1: souls
		2: worth
		3: index
}

subroutines
{
	0: RemoveSoul
}

rule("Set up")
{
	event
	{
		Ongoing - Global;
	}

	actions
	{
		Disable Built-In Game Mode Scoring;
		Global.places = Empty Array;
		Global.souls = Empty Array;
		Global.worth = 1;
	}
}

rule("Supports only")
{
	event
	{
		Ongoing - Each Player;
		All;
		All;
	}

	actions
	{
		Set Player Allowed Heroes(Event Player, All Support Heroes);
	}
}

rule("Leave a soul")
{
	event
	{
		Player Dealt Final Blow;
		All;
		All;
	}

	actions
	{
		If(Count Of(Global.souls) >= 24);
			Global.index = 0;
			Call Subroutine(RemoveSoul);
		End;
		Create Effect(All Players(All Teams), Orb, Color(Aqua), Position Of(Victim), 1, Visible To);
		Modify Global Variable(souls, Append To Array, Last Created Entity);
		Modify Global Variable(places, Append To Array, Position Of(Victim));
	}
}

rule("Take a soul")
{
	event
	{
		Ongoing - Each Player;
		All;
		All;
	}

	conditions
	{
		Is Alive(Event Player) == True;
		Is True For Any(Global.places, Distance Between(Current Array Element, Position Of(Event Player)) <= 2.5) == True;
	}

	actions
	{
		Global.index = Index Of Array Value(Global.places, First Of(Sorted Array(Global.places, Distance Between(Current Array Element, Position Of(Event Player)))));
		Call Subroutine(RemoveSoul);
		Modify Player Score(Event Player, Global.worth);
		Heal(Event Player, Null, 35);
		Wait(0.05, Ignore Condition);
		Loop If Condition Is True;
	}
}

rule("Remove a soul")
{
	event
	{
		Subroutine;
		RemoveSoul;
	}

	actions
	{
		Destroy Effect(Global.souls[Global.index]);
		Modify Global Variable(souls, Remove From Array By Index, Global.index);
		Modify Global Variable(places, Remove From Array By Index, Global.index);
	}
}

rule("Frenzy")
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
		Wait(180, Abort When False);
		Global.worth = 3;
		Create HUD Text(All Players(All Teams), Custom String("Frenzy! Souls are worth 3"), Null, Null, Top, 0, Color(Red), Color(White), Color(White), Visible To, Default Visibility);
	}
}
