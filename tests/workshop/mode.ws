settings
{
	main
	{
		Description: "Last one holding the crown wins."
	}

	modes
	{
		Deathmatch
		{
			enabled maps
			{
				Château Guillard
			}
		}
	}
}

variables
{
	global:
		0: target
		1: king
		2: spots
		3: index

	player:
		0: points
		1: streak
		2: shielded
}

subroutines
{
	0: crown
}

rule("Set up")
{
	event
	{
		Ongoing - Global;
	}

	actions
	{
		Global.target = 10;
		Global.spots = Array(Vector(1, 0, -4.500), Vector(8, 2, 3));
		"One ring for each spot"
		For Global Variable(index, 0, Count Of(Global.spots), 1);
			Create Effect(All Players(All Teams), Ring, Color(Yellow), Global.spots[Global.index], 2, Visible To);
		End;
		Create HUD Text(All Players(All Teams), Custom String("First to {0}", Global.target), Null, Null, Top, 0, Color(White), Color(
			White), Color(White), Visible To and String, Default Visibility);
	}
}

rule("Score a kill")
{
	event
	{
		Player Dealt Final Blow;
		All;
		All;
	}

	conditions
	{
		Is Game In Progress == True;
	}

	actions
	{
		Event Player.points += 1;
		Modify Player Variable(Attacker, streak, Add, 1);
		Small Message(Victim, Custom String("Better luck next time"));
		If(Event Player.streak >= 3);
			Call Subroutine(crown);
		Else;
			Heal(Event Player, Null, 25);
		End;
	}
}

rule("Crown a player")
{
	event
	{
		Subroutine;
		crown;
	}

	actions
	{
		Global.king = Event Player;
		Set Max Health(Event Player, 200);
		Big Message(All Players(All Teams), Custom String("{0} takes the crown", Event Player));
	}
}

rule("Lose the streak")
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
		disabled Respawn(Event Player);
	}
}

rule("The king bleeds")
{
	event
	{
		Ongoing - Each Player;
		All;
		All;
	}

	conditions
	{
		Global.king == Event Player;
	}

	actions
	{
		While(Is Alive(Event Player));
			Damage(Event Player, Null, Max Health(Event Player) / 50);
			Wait(0.500, Ignore Condition);
		End;
	}
}

rule("Mercy's shield")
{
	event
	{
		Ongoing - Each Player;
		All;
		Mercy;
	}

	conditions
	{
		Is Button Held(Event Player, Button(Interact)) == True;
		Hero Of(Global.king) != Hero(Soldier: 76);
	}

	actions
	{
		Event Player.shielded = True;
		Set Status(Event Player, Null, Invincible, Event Player.points > 5 ? 1 : 2);
		Teleport(Event Player, Random Value In Array(Global.spots) + Up);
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
		Event Player.points >= Global.target;
	}

	actions
	{
		Declare Player Victory(Event Player);
	}
}
