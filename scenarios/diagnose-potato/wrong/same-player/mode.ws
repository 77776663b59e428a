settings
{
	main
	{
		Description: "Punch someone to pass the potato before the fuse runs out."
		Mode Name: "Hot Potato"
	}

	modes
	{
		Deathmatch
		{
			Score To Win: 10
		}
	}
}

variables
{
	global:
		0: holder
		1: fuse
		2: fuseLength

	player:
		0: fuse
		1: passes
}

subroutines
{
	0: DropPotato
	1: SuddenDeath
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
		Global.fuseLength = 20;
		Create Icon(All Players(All Teams), Global.holder, Fire, Visible To and Position, Color(Orange), True);
	}
}

disabled rule("Short fuse")
{
	event
	{
		Ongoing - Global;
	}

	actions
	{
		Global.fuseLength = 5;
	}
}

rule("Deal the potato")
{
	event
	{
		Ongoing - Global;
	}

	conditions
	{
		Global.holder == Null;
		Number Of Living Players(All Teams) >= 2;
	}

	actions
	{
		Wait(3, Abort When False);
		Global.fuse = Global.fuseLength;
		Global.holder = Random Value In Array(All Living Players(All Teams));
	}
}

// One tick a second, for as long as anybody holds it.
rule("Burn the fuse")
{
	event
	{
		Ongoing - Global;
	}

	conditions
	{
		Global.holder != Null;
	}

	actions
	{
		Wait(1, Abort When False);
		Global.fuse -= 1;
		Loop If Condition Is True;
	}
}

rule("Pass the potato")
{
	event
	{
		Player Dealt Damage;
		All;
		All;
	}

	conditions
	{
		Event Player == Global.holder;
		Event Ability == Button(Melee);
	}

	actions
	{
		Global.holder = Event Player;
		disabled Global.fuse = Global.fuseLength;
		Event Player.passes += 1;
		"Remember how close it was"
		Event Player.fuse = Global.fuse;
		Small Message(Event Player, Custom String("Passed with {0} s left", Event Player.fuse));
	}
}

rule("Explode")
{
	event
	{
		Ongoing - Global;
	}

	conditions
	{
		Global.holder != Null;
		Global.fuse <= 0;
	}

	actions
	{
		Kill(Global.holder, Null);
		"A point for everybody else"
		Modify Player Score(Remove From Array(All Players(All Teams), Global.holder), 1);
		Call Subroutine(DropPotato);
	}
}

rule("Drop the potato")
{
	event
	{
		Subroutine;
		DropPotato;
	}

	actions
	{
		Global.holder = Null;
	}
}

rule("Sudden death")
{
	event
	{
		Subroutine;
		SuddenDeath;
	}

	actions
	{
		Global.fuseLength = 8;
		Global.fuse = 8;
	}
}
