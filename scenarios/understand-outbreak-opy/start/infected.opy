rule "Become infected":
    @Event eachPlayer
    @Team 2
    @Condition eventPlayer.hasSpawned()
    ResetStats()
    eventPlayer.setMaxHealth(150)
    eventPlayer.setMoveSpeed(INFECTED_SPEED)
    eventPlayer.leapReady = true

rule "Leap":
    @Event eachPlayer
    @Team 2
    @Condition eventPlayer.leapReady
    @Condition eventPlayer.isHoldingButton(Button.INTERACT)
    eventPlayer.leapReady = false
    eventPlayer.applyImpulse(eventPlayer.getFacingDirection(), 18, Relativity.TO_WORLD, Impulse.CANCEL_CONTRARY_MOTION)
    wait(6)
    eventPlayer.leapReady = true

# After five hits the infected get faster and hit harder.
rule "Enrage":
    @Event playerTookDamage
    @Team 2
    eventPlayer.rage += 1
    if eventPlayer.rage < 5:
        goto calm
    smallMessage(eventPlayer, "Enraged")
    eventPlayer.setMoveSpeed(RAGE_SPEED)
    calm:
    eventPlayer.setDamageDealt(120)

rule "Calm down":
    @Event playerDied
    @Team 2
    eventPlayer.rage = 0
    eventPlayer.setMoveSpeed(INFECTED_SPEED)
    eventPlayer.setDamageDealt(100)
    # ResetStats()

rule "Night round":
    @Disabled
    @Event eachPlayer
    @Team 2
    @Condition roundNumber == 3
    ResetStats()
    eventPlayer.setInvisibility(Invis.ENEMIES)
