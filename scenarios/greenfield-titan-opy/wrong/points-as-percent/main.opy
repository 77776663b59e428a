settings {
    "main": {
        "modeName": "Titan Hunt"
    },
    "lobby": {
        "team1Slots": 5,
        "team2Slots": 1
    },
    "gamemodes": {
        "tdm": {
            "gameLengthInMn": 5
        }
    },
    "heroes": {
        "team1": {
            "enabledHeroes": ["ana", "ashe", "tracer"]
        },
        "team2": {
            "enabledHeroes": ["reinhardt"]
        }
    }
}

#!define HEALTH_PER_HUNTER 400
#!define titan getPlayers(Team.2)[0]

playervar enraged

rule "Set up":
    disableGamemodeCompletion()
    progressBarHud(getAllPlayers(), titan.getNormalizedHealth() * 100, "Titan", HudPosition.TOP, 0, Color.RED, Color.WHITE, ProgressHudReeval.VISIBILITY_AND_VALUES, SpecVisibility.DEFAULT)

rule "Each hunter feeds the Titan":
    @Event eachPlayer
    @Team 1
    @Condition isGameInProgress()
    @Condition titan.hasSpawned()
    eventPlayer.disableRespawn()
    titan.setMaxHealth(HEALTH_PER_HUNTER * getNumberOfPlayers(Team.1))

rule "Enrage":
    @Event playerTookDamage
    @Team 2
    @Condition isGameInProgress()
    if eventPlayer.enraged or eventPlayer.getNormalizedHealth() >= 0.3:
        return
    eventPlayer.enraged = true
    eventPlayer.setMoveSpeed(135)
    createEffect(getAllPlayers(), Effect.BAD_AURA, Color.RED, eventPlayer, 2, EffectReeval.VISIBILITY_POSITION_AND_RADIUS)
    bigMessage(getAllPlayers(), "The Titan is enraged!")

rule "Somebody falls":
    @Event playerDied
    @Condition isGameInProgress()
    if victim.getTeam() == Team.2:
        declareTeamVictory(Team.1)
    elif len(getLivingPlayers(Team.1)) == 0:
        declareTeamVictory(Team.2)

rule "Start the clock":
    @Condition isGameInProgress()
    setMatchTime(240)

rule "The Titan outlasts them":
    @Condition isGameInProgress()
    @Condition getMatchTime() <= 0
    declareTeamVictory(Team.2)
