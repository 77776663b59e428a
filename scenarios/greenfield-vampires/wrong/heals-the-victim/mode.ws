settings
{
	main
	{
		Mode Name: "Vampires"
	}
	modes
	{
		Deathmatch
		{
		}
	}
}

variables
{
	global:
		0: meal
}

rule("Tuning")
{
	event
	{
		Ongoing - Global;
	}

	actions
	{
		Global.meal = 75;
	}
}

rule("Become a vampire")
{
	event
	{
		Ongoing - Each Player;
		All;
		All;
	}

	actions
	{
		Start Forcing Player To Be Hero(Event Player, Hero(Reaper));
		While(True);
			Set Move Speed(Event Player, Health(Event Player) * 2 < Max Health(Event Player) ? 130 : 100);
			Wait(0.1, Ignore Condition);
		End;
	}
}

rule("Feed")
{
	event
	{
		Player Died;
		All;
		All;
	}

	actions
	{
		Abort If(Attacker == Victim);
		Heal(Event Player, Null, Global.meal);
	}
}
