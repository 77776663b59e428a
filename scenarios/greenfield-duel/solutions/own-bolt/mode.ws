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
		}
	}
}

variables
{
	player:
		0: bolt
		1: heading
		2: next
		3: step
		4: struck
		5: flying
		6: readyAt
		7: beamEnd
		8: beamUntil
		9: target
		10: reach
}

subroutines
{
	0: Fireball
	1: Lightning
}

rule("Become a wizard")
{
	event
	{
		Player Joined Match;
		All;
		All;
	}

	actions
	{
		Start Forcing Player To Be Hero(Event Player, Hero(Zenyatta));
		Disallow Button(Event Player, Button(Primary Fire));
		"Each wizard keeps one bolt and one beam, which are hidden between casts."
		Create Effect(Event Player.flying ? All Players(All Teams) : Empty Array, Orb, Color(Orange), Event Player.bolt, 1, Visible To Position and Radius);
		Create Beam Effect(Total Time Elapsed < Event Player.beamUntil ? All Players(All Teams) : Empty Array, Good Beam, Eye Position(Event Player), Event Player.beamEnd, Color(Sky Blue), Visible To Position and Radius);
		Create Progress Bar HUD Text(Event Player, 100 - 25 * Max(0, Event Player.readyAt - Total Time Elapsed), Custom String("Fireball"), Top, 0, Color(Orange), Color(White), Visible To and Values, Default Visibility);
	}
}

rule("Read the keys")
{
	event
	{
		Ongoing - Each Player;
		All;
		All;
	}

	conditions
	{
		Is Dead(Event Player) == False;
		(Is Button Held(Event Player, Button(Interact)) || Is Button Held(Event Player, Button(Reload))) == True;
	}

	actions
	{
		If(Is Button Held(Event Player, Button(Reload)));
			Call Subroutine(Lightning);
		Else If(Total Time Elapsed >= Event Player.readyAt);
			Event Player.readyAt = Total Time Elapsed + 4;
			Start Rule(Fireball, Restart Rule);
		End;
	}
}

rule("Fireball")
{
	event
	{
		Subroutine;
		Fireball;
	}

	actions
	{
		Event Player.bolt = Eye Position(Event Player);
		Event Player.heading = Facing Direction Of(Event Player);
		Event Player.flying = True;
		For Player Variable(Event Player, step, 0, 75, 1);
			Event Player.next = Event Player.bolt + Event Player.heading * (22 * 0.048);
			Event Player.struck = Ray Cast Hit Player(Event Player.bolt, Event Player.next, All Living Players(All Teams), Event Player, False);
			If(Event Player.struck != Null);
				Damage(Event Player.struck, Event Player, 70);
				Break;
			End;
			If(!Is In Line of Sight(Event Player.bolt, Event Player.next, Barriers Do Not Block LOS));
				Break;
			End;
			Event Player.bolt = Event Player.next;
			Wait(0.048, Ignore Condition);
		End;
		Event Player.flying = False;
	}
}

rule("Lightning")
{
	event
	{
		Subroutine;
		Lightning;
	}

	actions
	{
		Event Player.beamEnd = Ray Cast Hit Position(Eye Position(Event Player), Eye Position(Event Player) + 35 * Facing Direction Of(Event Player), All Players(All Teams), Event Player, False);
		Event Player.beamUntil = Total Time Elapsed + 0.2;
		Event Player.target = Player Closest To Reticle(Event Player, All Teams);
		Abort If(Distance Between(Eye Position(Event Player), Eye Position(Event Player.target)) > 35);
		Abort If(!Is In View Angle(Event Player, Eye Position(Event Player.target), 3));
		Abort If(!Is In Line of Sight(Eye Position(Event Player), Eye Position(Event Player.target), Barriers Do Not Block LOS));
		Damage(Event Player.target, Event Player, 45);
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
		Is Crouching(Event Player) == True;
		Is Dead(Event Player) == False;
	}

	actions
	{
		Event Player.reach = Distance Between(Eye Position(Event Player), Ray Cast Hit Position(Eye Position(Event Player), Eye Position(Event Player) + Facing Direction Of(Event Player) * 12.5, Empty Array, Event Player, False));
		Teleport(Event Player, Position Of(Event Player) + Facing Direction Of(Event Player) * Max(0, Event Player.reach - 0.5));
	}
}
