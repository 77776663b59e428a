settings
{
	main
	{
		Description: "The leader is a juggernaut. Bring them down to take their place."
		Mode Name: "Juggernaut"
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
	global:
		0: juggernaut
}

rule("Show the juggernaut")
{
	event
	{
		Ongoing - Global;
	}

	actions
	{
		Create Icon(All Players(All Teams), Global.juggernaut, Skull, Visible To and Position, Color(Red), True);
	}
}

rule("Crown the killer")
{
	event
	{
		Player Dealt Final Blow;
		All;
		All;
	}

	conditions
	{
		((Global.juggernaut == Null) || (Victim == Global.juggernaut)) == True;
	}

	actions
	{
		Global.juggernaut = Event Player;
		"Three times the usual health"
		Heal(Event Player, Null, 9999);
	}
}

rule("Shrink on death")
{
	event
	{
		Player Died;
		All;
		All;
	}

	actions
	{
		Set Max Health(Event Player, 100);
	}
}
