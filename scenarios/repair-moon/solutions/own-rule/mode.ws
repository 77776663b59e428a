settings
{
	main
	{
		Description: "Low gravity and high jumps."
		Mode Name: "Moon Walk"
	}
	modes
	{
		Deathmatch
		{
			Score To Win: 15
		}
	}
}

rule("Welcome")
{
	event
	{
		Player Joined Match;
		All;
		All;
	}

	actions
	{
		Small Message(Event Player, Custom String("Welcome to the moon"));
	}
}

rule("Moon physics")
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
	}

	actions
	{
		Set Gravity(Event Player, 40);
	}
}

rule("Dive")
{
	event
	{
		Ongoing - Each Player;
		All;
		All;
	}

	conditions
	{
		Is Button Held(Event Player, Button(Crouch)) == True;
		Is In Air(Event Player) == True;
	}

	actions
	{
		Apply Impulse(Event Player, Down, 20, To World, Cancel Contrary Motion);
	}
}

rule("Moon jumps")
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
	}

	actions
	{
		Set Jump Vertical Speed(Event Player, 200);
	}
}
