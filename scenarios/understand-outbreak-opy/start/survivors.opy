rule "Place the crates":
    crates = [vect(4, 1, 9), vect(-12, 3, 0), vect(20, 1, -6)]
    # The east wing
    crates.append([vect(31, 5, 2), vect(-12, 3, 0), vect(28, 1, 14)])
    # The cellar
    crates.append([vect(0, -4, 0), vect(6, -4, 3)])
    # This one was inside a wall
    crates.remove(vect(-12, 3, 0))
    for crate in range(len(crates)):
        createEffect(getPlayers(SURVIVORS), Effect.ORB, Color.GREEN, crates[crate], 1, EffectReeval.VISIBILITY)

rule "Become a survivor":
    @Event eachPlayer
    @Team 1
    @Condition eventPlayer.hasSpawned()
    ResetStats()
    eventPlayer.serum = false

rule "Open a crate":
    @Event eachPlayer
    @Team 1
    @Condition eventPlayer.isHoldingButton(Button.INTERACT)
    @Condition any([distance(eventPlayer.getPosition(), place) < 2 for place in crates])
    heal(eventPlayer, null, 75)
    eventPlayer.serum = true
    # One crate every quarter of a minute
    wait(15)

rule "Last survivor":
    @Event eachPlayer
    @Team 1
    @Condition phase == Phase.HUNT
    @Condition getNumberOfPlayers(SURVIVORS) == 1
    eventPlayer.setDamageDealt(200)
    bigMessage(eventPlayer, "You are the last one")

rule "Turn the fallen":
    @Event playerDied
    @Team 1
    @Condition phase == Phase.HUNT
    if eventPlayer.serum:
        eventPlayer.serum = false
        return
    eventPlayer.moveToTeam(INFECTED, -1)
