settings
{
	main
	{
		Description: "Crouch to rest and recover health."
		Mode Name: "Campfire"
	}
	modes
	{
		Team Deathmatch
		{
			Score To Win: 30
		}
	}
}

rule("Explain resting")
{
	event
	{
		Ongoing - Global;
	}

	actions
	{
		Create HUD Text(All Players(All Teams), Null, Custom String("Crouch to rest"), Null, Left, 0, Color(White), Color(Green), Color(White), Visible To and String, Default Visibility);
	}
}

rule("Rest")
{
	event
	{
		Ongoing - Each Player;
		All;
		All;
	}

	conditions
	{
		Is Crouching(Event Player) == True;
	}

	actions
	{
		While(Is Crouching(Event Player));
			Heal(Event Player, Null, 5);
		End;
	}
}

rule("Interrupt a rest")
{
	event
	{
		Player Took Damage;
		All;
		All;
	}

	conditions
	{
		Is Crouching(Event Player) == True;
	}

	actions
	{
		Small Message(Event Player, Custom String("You are under attack!"));
	}
}
