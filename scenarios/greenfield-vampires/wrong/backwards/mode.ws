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
	heroes
	{
		General
		{
			enabled heroes
			{
				Reaper
			}
		}
	}
}

rule("Feed")
{
	event
	{
		Player Dealt Final Blow;
		All;
		All;
	}

	actions
	{
		Heal(Event Player, Event Player, 75);
	}
}

rule("Hungry")
{
	event
	{
		Ongoing - Each Player;
		All;
		All;
	}

	conditions
	{
		Normalized Health(Event Player) > 0.5;
	}

	actions
	{
		Set Move Speed(Event Player, 130);
	}
}

rule("Fed")
{
	event
	{
		Ongoing - Each Player;
		All;
		All;
	}

	conditions
	{
		Normalized Health(Event Player) <= 0.5;
	}

	actions
	{
		Set Move Speed(Event Player, 100);
	}
}
