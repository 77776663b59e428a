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
			Score To Win: 50
		}
	}
	heroes
	{
		General
		{
			enabled heroes
			{
				Ana
				Baptiste
				Brigitte
				Illari
				Juno
				Kiriko
				Lifeweaver
				Lúcio
				Mercy
				Moira
				Zenyatta
			}
		}
	}
}

variables
{
	global:
		0: places
		1: slot
		2: i
		3: taker
		4: seconds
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
		"The 24 effects are made once. Each shows one place of the list, if the list is that long."
		For Global Variable(slot, 0, 24, 1);
			Create Effect(Count Of(Global.places) > Evaluate Once(Global.slot) ? All Players(All Teams) : Empty Array, Orb, Color(Purple), Global.places[Evaluate Once(Global.slot)], 1, Visible To Position and Radius);
		End;
		Create HUD Text(All Players(All Teams), Global.seconds < 3 * 60 ? Custom String("Harvest") : Custom String("FRENZY"), Null, Null, Top, 0, Color(Yellow), Color(White), Color(White), Visible To and String, Visible Always);
	}
}

rule("Leave a soul")
{
	event
	{
		Ongoing - Each Player;
		All;
		All;
	}

	conditions
	{
		Has Spawned(Event Player) == True;
		Is Dead(Event Player) == True;
	}

	actions
	{
		Global.places = Array Slice(Append To Array(Array(Position Of(Event Player)), Global.places), 0, 24);
	}
}

rule("Count the seconds")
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
		Chase Global Variable At Rate(seconds, 9999, 1, None);
	}
}

rule("Harvest")
{
	event
	{
		Ongoing - Global;
	}

	actions
	{
		While(True);
			For Global Variable(i, Count Of(Global.places) - 1, -1, -1);
				Global.taker = First Of(Filtered Array(Players Within Radius(Global.places[Global.i], 2.5, All Teams, Off), Is Alive(Current Array Element)));
				If(Global.taker == Null);
					Continue;
				End;
				Modify Global Variable(places, Remove From Array By Index, Global.i);
				Set Player Score(Global.taker, Score Of(Global.taker) + (Global.seconds >= 180 ? 3 : 1));
				Set Player Health(Global.taker, Health(Global.taker) + 35);
			End;
		End;
	}
}

rule("Win")
{
	event
	{
		Ongoing - Each Player;
		All;
		All;
	}

	conditions
	{
		Score Of(Event Player) > 17;
	}

	actions
	{
		Declare Player Victory(Event Player);
	}
}
