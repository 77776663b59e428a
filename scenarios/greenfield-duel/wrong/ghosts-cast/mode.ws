settings
{
	main
	{
		Mode Name: "Spell Duel"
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
			Zenyatta
			{
				Primary Fire: Off
			}
			enabled heroes
			{
				Zenyatta
			}
		}
	}
}

variables
{
	global:
		0: beams

	player:
		0: cooling
		1: aim
}

rule("Show the fireball")
{
	event
	{
		Ongoing - Each Player;
		All;
		All;
	}

	actions
	{
		Create HUD Text(Event Player, Event Player.cooling ? Custom String("Fireball: recharging") : Custom String("Fireball: ready"), Null, Null, Left, 0, Color(Orange), Color(White), Color(White), Visible To and String, Default Visibility);
	}
}

rule("Fireball")
{
	event
	{
		Ongoing - Each Player;
		All;
		All;
	}

	conditions
	{
		Is Button Held(Event Player, Button(Interact)) == True;
	}

	actions
	{
		Create Projectile(Orb Projectile, Event Player, Eye Position(Event Player), Facing Direction Of(Event Player), To World, Damage, All Teams, 70, 1, 0, Bad Explosion, Explosion Sound, 0, 22, 10, 0, 0, 0);
		Event Player.cooling = True;
		Wait(4, Ignore Condition);
		Event Player.cooling = False;
	}
}

rule("Lightning")
{
	event
	{
		Ongoing - Each Player;
		All;
		All;
	}

	conditions
	{
		Is Button Held(Event Player, Button(Reload)) == True;
	}

	actions
	{
		Event Player.aim = Eye Position(Event Player) + Facing Direction Of(Event Player) * 35;
		Damage(Ray Cast Hit Player(Eye Position(Event Player), Event Player.aim, All Players(All Teams), Event Player, False), Event Player, 45);
		Create Beam Effect(All Players(All Teams), Bad Beam, Eye Position(Event Player), Ray Cast Hit Position(Eye Position(Event Player), Event Player.aim, All Players(All Teams), Event Player, False), Color(Aqua), None);
		Global.beams[Slot Of(Event Player)] = Last Created Entity;
		Wait(0.25, Ignore Condition);
		Destroy Effect(Global.beams[Slot Of(Event Player)]);
	}
}

rule("Blink")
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
	}

	actions
	{
		Teleport(Event Player, Nearest Walkable Position(Ray Cast Hit Position(Eye Position(Event Player), Eye Position(Event Player) + Facing Direction Of(Event Player) * 12, Empty Array, Event Player, False) - Facing Direction Of(Event Player) * 0.5));
	}
}
